"""The REPL, and the scripts that run without it.

`running` is where the command starts.
`script` cuts text into statements and backslash commands, `shell` runs them, and `output` prints what comes back.
`saving` writes dumps, and sees to it that no work is lost.
Only `prompt` imports the line editor, which takes as long to load as the whole engine, so a script never waits for it.
"""
