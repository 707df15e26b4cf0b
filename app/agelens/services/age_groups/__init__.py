"""What a study's age group classifier found, and the age check."""
