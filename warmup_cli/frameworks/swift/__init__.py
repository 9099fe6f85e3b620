"""ms-swift"""
