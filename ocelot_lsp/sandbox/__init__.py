"""Confines every program that runs made-up arguments."""
