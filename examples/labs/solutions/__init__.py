"""Model solutions. Each folder has the finished files of one feature, which replace those of its skeleton.

An instructor can delete this folder. It never reaches a starter, the wheel or the source archive.
"""
