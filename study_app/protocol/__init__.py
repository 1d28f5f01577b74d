"""A participant's path: allocation, the order of the pages, and each kind of page. No Flask, no SQL."""
