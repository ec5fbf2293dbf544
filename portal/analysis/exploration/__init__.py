"""Walks through the states that a workflow can reach, by giving the real engine every answer that matters."""
