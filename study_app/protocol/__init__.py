"""A participant's path: allocation, the order of the steps, the lists and the answers. No Flask, no SQL."""
