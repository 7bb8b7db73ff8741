def latex_table(t): return ""
