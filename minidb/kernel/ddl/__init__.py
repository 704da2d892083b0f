"""The statements that change the catalog: CREATE, ALTER, DROP, TRUNCATE and COMMENT.

Each builds new values from the old ones and hands them to an `Editor`. None has any code to undo its work: an error
rolls the transaction back, and the old catalog is still there.
"""
