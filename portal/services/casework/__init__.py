"""What staff do with cases: answer, find, read, rescue and count them."""
