"""What is kept of cases: documents, exports, the feed, proof, retention and erasure."""
