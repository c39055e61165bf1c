"""Numbers are written as the API writes them. With a decimal comma, number inputs and SVG would be misread."""

DECIMAL_SEPARATOR = "."
THOUSAND_SEPARATOR = ","
