"""Task types, forms of answer, metrics, and the checks that a judge makes."""
