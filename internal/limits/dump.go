package limits

// LocatedCopies bounds the copies of records that one search lists.
const LocatedCopies = 1_000_000
