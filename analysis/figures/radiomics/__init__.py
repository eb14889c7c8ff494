"""The radiomics results as findings and panels."""
