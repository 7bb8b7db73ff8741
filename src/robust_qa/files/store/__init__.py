"""Finished work is kept by a digest of its inputs and its code."""
