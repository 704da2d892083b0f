"""System views: relations whose rows Python code makes each time that they are read."""
