"""Behaviours with no bug, whose habits are easily mistaken for one."""
