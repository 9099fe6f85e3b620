"""Megatron-LM"""
