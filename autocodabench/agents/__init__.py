"""What a model does where the rules cannot: author, repairer, experimenter and proposer.

And the same tools over MCP.
"""
