"""Gets a table's cells out of a file or another library's frame, without interpreting them."""
