"""Adapts Python in a script to the tool jail. startup/ leads here."""
