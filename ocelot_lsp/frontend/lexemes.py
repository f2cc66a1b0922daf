"""The patterns of C's literals and comments. Every expression that has to pass over those is built from these."""

STRING = r'"(?:\\.|[^"\\\n])*"'
CHARACTER = r"'(?:\\.|[^'\\\n])*'"
LITERAL = f"{STRING}|{CHARACTER}"
COMMENT = r"/\*.*?\*/|//(?:\\\r?\n|[^\r\n])*"  # needs re.DOTALL
DIRECTIVE = r"^[ \t]*#(?:\\\r?\n|[^\n])*"  # needs re.MULTILINE
