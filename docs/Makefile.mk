TESTS += tests/doc-links.sh
EXTRA_DIST += tests/doc-links.sh
