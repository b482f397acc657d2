"""Drop-in replacements for functions of other libraries, a module per library."""
