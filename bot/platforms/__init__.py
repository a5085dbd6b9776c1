"""Adapters. Each translates in, renders out, and decides nothing."""
