"""What a student can skip: the parts that exist so that other people's programs feel at home.

Neither the core nor the front ends import any of it. Each extra plugs into an interface that a student's extension
could use too, and is imported only when it is first needed.
"""
