"""The API model: what each function takes and gives, and which uses of it are legal."""
