"""Result objects, a file per solver."""
