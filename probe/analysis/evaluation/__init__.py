"""How does the network do on each of these inputs?"""
