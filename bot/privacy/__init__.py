"""Finding a member's words in every scene, to erase them."""
