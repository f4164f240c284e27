package operators

// mostSpare bounds the memory that one window with very many keys leaves behind.
const mostSpare = 4096

// pool has items that were used before, with their buffers.
type pool[T any] []*T

func (p *pool[T]) take() (item *T) {
	last := len(*p) - 1
	if last < 0 {
		return new(T)
	}
	item, (*p)[last], *p = (*p)[last], nil, (*p)[:last]
	return item
}

func (p *pool[T]) put(item *T) {
	if len(*p) < mostSpare {
		*p = append(*p, item)
	}
}
