// Names that were released with a kind of episode in them. No other file names a kind.

export const LINK_PREFIX = "#safepoint=";
