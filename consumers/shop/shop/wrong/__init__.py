"""Behaviours with one bug each. All of them also store the payment, with a guard."""
