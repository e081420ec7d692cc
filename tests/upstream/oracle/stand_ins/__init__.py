"""What a checkout finds in place of a GPU, its libraries, the other ranks and the network."""
