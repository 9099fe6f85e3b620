"""axolotl"""
