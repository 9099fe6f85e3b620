"""LLaMA-Factory"""
