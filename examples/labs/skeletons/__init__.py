"""The unfinished features that three of the labs start from. A starter gets one of these in minidb/features/."""
