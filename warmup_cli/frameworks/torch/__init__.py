"""PyTorch"""
