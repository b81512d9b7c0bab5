"""The built-in studies, and the report sections that are particular to them."""
