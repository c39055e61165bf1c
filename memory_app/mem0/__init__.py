"""The part of mem0's hosted API that its clients call for memories, as a layer over our own services."""
