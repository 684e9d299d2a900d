"""People teaching Dino together: each one's game and learner, the room, and the paper's study."""
