"""Line items: a tagger gives each word of a document its column, and says where a row starts."""
