slicerMacroBuildScriptedModule(
  NAME FetalCRLQuality
  SCRIPTS FetalCRLQuality.py
  RESOURCES
    Resources/Icons/FetalCRLQuality.png
    Resources/Icons/SimulatedFetus.png
    Resources/UI/FetalCRLQuality.ui
  WITH_GENERIC_TESTS
  )
