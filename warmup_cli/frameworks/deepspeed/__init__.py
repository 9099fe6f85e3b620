"""DeepSpeed"""
