"""Bytes, tables, whole writes and finished work: the plumbing that every other package shares."""
