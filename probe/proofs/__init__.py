"""Proofs that a recurrent network follows a machine on inputs of every length.

The prover searches, and nothing rests on it. The checker decides. They share only data: the
network's weights and the certificate.
"""
