"""A module of checks for each lab. They judge by answers and by counting work, never by the clock.

They import each other relatively, because the runner knows this package by a shorter name.
"""
