"""Parallel query: one plan fragment run by several processes, each over its share of a table's pages.

leader                                            worker
gather, crew   -- Task, Pages, Release, Stop -->  worker
               <-- NeedPages, Tuples, Done -----  (small messages, on a `channel`)
Receiver       <======= ring in shared memory ==  Sender      (the rows, in `tuple_queue`)
"""
