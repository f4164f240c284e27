package funcs

// Families lists every function.
func Families() []Family { return Scalars }
