"""The Python API's spelling of parameters: a question mark, which would otherwise be an operator.

>>> from minidb.kernel.parser.lexer import tokenize
>>> [(token.type, token.value.value) for token in tokenize("?+?", lexer_class=QmarkLexer)]
[('PARAMETER', '1'), ('+', '+'), ('PARAMETER', '2')]
"""

from sly.lex import Token

from minidb.kernel.parser.lexer import Lexer, pattern


class QmarkLexer(Lexer):
    tokens = ()
    question_marks = 0

    @pattern(r"[(),;]")
    def separator(self, token: Token) -> Token:
        if token.value == ";":
            self.question_marks = 0  # each statement numbers its own parameters
        return super().separator(token)

    @pattern(r"\$[0-9]+|\?")
    def parameter(self, token: Token) -> Token:
        if token.value != "?":
            return super().parameter(token)
        self.question_marks += 1
        return self.emit(token, "PARAMETER", str(self.question_marks))

    @pattern(r"(?:(?!--|/\*)[-+*/<>=~!@#%^&|`]){1,64}")
    def operator(self, token: Token) -> Token:
        """The pattern is the kernel's, without the question mark."""
        return super().operator(token)
