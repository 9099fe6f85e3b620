"""Lightning"""
