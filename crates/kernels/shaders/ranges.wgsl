// Shared: sets of positions. The stage declares `ranges`: ascending and disjoint pairs of a start and
// an end, the last of which is (ALL, ALL).

// The first range that ends after `position`. At most 32 iterations.
fn range_at(position: u32) -> u32 {
    var low = 0u;
    var high = arrayLength(&ranges) - 1u;
    while low < high {
        let middle = (low + high) / 2u;
        if ranges[middle].y > position { high = middle; } else { low = middle + 1u; }
    }
    return low;
}

// Which of the 32 positions from `first` on lie in a range. At most 64 iterations.
fn inside(first: u32) -> u32 {
    var found = 0u;
    for (var i = range_at(first); ranges[i].x < first + 32u; i++) {
        found |= bits_from(max(ranges[i].x, first) - first) & ~bits_from(ranges[i].y - first);
    }
    return found;
}
